"""CardioBoost: rare missense variants in cardiac genes."""
