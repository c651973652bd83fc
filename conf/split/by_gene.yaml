group: gene
# Pooled metrics mislead when whole genes are left out.
within_groups: true
