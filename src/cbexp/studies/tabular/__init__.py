"""Any labelled table."""
