# The paper's features, and five groups built from the gene, the site and the training labels.
groups: [substitution, conservation, constraint, unsupervised, supervised, alignment,
         gene, depletion, neighbours, chemistry, splicing]
