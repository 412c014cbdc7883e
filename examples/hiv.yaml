# The analysis of Figure 2 in Efron (2003), "Second Thoughts on the Bootstrap", on other patients
# and another gene: reverse transcriptase from the Stanford HIV Drug Resistance Database. We could
# not find the paper's own protease data.
# The files are downloaded on first use. To work offline, put them at the paths below.
seed: 1
datasets:
  hiv:
    kind: association
    note: These are other patients and another gene than in Efron (2003).
    table:
      - path: data/rx_NNRTI_EFV.csv
        url: https://raw.githubusercontent.com/hivdb/RWS/08fb5541e43e2793eef9092a22708677230fa4f9/NNRTI_DataSets/EFV.csv
        sha256: a51177021d20608fc959ef7c6080282cad2ba0d7b625c830e9ff222eaf6afd79
      - path: data/rx_NRTI_ABC_3TC.csv
        url: https://raw.githubusercontent.com/hivdb/RWS/08fb5541e43e2793eef9092a22708677230fa4f9/NRTI_DataSets/ABC_3TC.csv
        sha256: cb3bfb71b84bcd5741fcce6041410d37dd1691152803805a9ca019161804cd60
      - path: data/rx_NRTI_AZT_3TC.csv
        url: https://raw.githubusercontent.com/hivdb/RWS/08fb5541e43e2793eef9092a22708677230fa4f9/NRTI_DataSets/AZT_3TC.csv
        sha256: b00fa5aab5c2ef99b611a12b1adbc13504f0ebe15c21d497da8ede7a9f4cefd5
      - path: data/rx_NRTI_TDF_XTC.csv
        url: https://raw.githubusercontent.com/hivdb/RWS/08fb5541e43e2793eef9092a22708677230fa4f9/NRTI_DataSets/TDF_XTC.csv
        sha256: e1bca83b02c2370dc3e9996ffea8728b24030406b2b8074cc828d21b61a79789
    predictors: [AZT, D4T, ABC, FTC, EFV, NVP]  # so TDF and 3TC are the references
    positions: 40-230
