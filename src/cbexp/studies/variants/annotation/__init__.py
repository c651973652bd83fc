"""The paper's features for variants in any gene."""
