group: site
# Prevalence differs between sites, so pooled metrics would reward recognising the site.
within_groups: true
