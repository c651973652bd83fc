"""Okabe and Ito's colour-blind-safe palette. It is apart from `style`, which loads matplotlib."""

PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#222222", "#767676")
BLUE, ORANGE, GREEN, PURPLE, SKY, VERMILION, INK, GREY = PALETTE
PALE, SILVER, NAVY, WHITE = "#E4E4E4", "#BFBFBF", "#08519C", "#FFFFFF"
NEGATIVE, POSITIVE = BLUE, VERMILION
