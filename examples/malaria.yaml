# Figure 3 of Efron (2003), "Second Thoughts on the Bootstrap": 11 malaria parasites at 221 sites.
# The alignment is downloaded on first use. To work offline, put it at the path below.
seed: 1
datasets:
  malaria:
    kind: tree
    alignment:
      path: data/malaria_11x1620.phy
      url: https://raw.githubusercontent.com/aef1004/modern_stats/441fcce33fee3c72685aad5644b9438f01d6bca7/data/mal2.dna.txt
      sha256: 4bd79874b0a6d4a85db87f82198c5ccab57d719f9500afc001b11f61ab39b65b
    sites: polytypic
    distance: euclidean
    coding: {A: 1, G: 2, C: 5, T: 6}
    method: complete
    replicates: 10000
    two_level: [[Pcy9, Pvi10]]
