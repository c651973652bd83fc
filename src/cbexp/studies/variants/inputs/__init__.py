"""Users' variants, from their files to rows of the catalogue."""
