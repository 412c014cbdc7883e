# The bundled example: one small, simulated data set of each kind. `make run` runs it offline.
# For your own files, `bootstrand init FILE...` writes a config; it inherits nothing from this one.
seed: 1
datasets:
  simulated_tree:
    kind: tree
    note: Simulated data. The true tree is examples/data/simulated_dna.true.nwk.
    alignment: examples/data/simulated_dna.fasta
    replicates: 1000 # a support is then good to about 3 points
    support: [felsenstein, transfer]
