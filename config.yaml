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
  protease:
    kind: association
    note: Simulated data with 12 true effects, from examples/simulate_association.py.
    table: examples/data/simulated_protease.tsv
    predictors: [APV, IDV, LPV, NFV, RTV, SQV]
    responses: "P*"             # one logistic regression for each of these 0/1 columns
  lesions:
    kind: statistic
    note: Simulated data, from examples/simulate_statistic.py.
    table: examples/data/lesions.csv
    statistic: poisson          # or mean, median, correlation, ..., or file.py:function
    formula: lesions ~ treatment + height
  resistance:
    kind: prediction
    note: Simulated data, from examples/simulate_prediction.py.
    table: examples/data/resistance.csv
    target: fold_change
    log: true                   # fold changes are compared on a log scale
    group: patient              # a patient's isolates are never split between learning and testing
    model: sklearn.linear_model.Ridge
