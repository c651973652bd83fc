group: residue
