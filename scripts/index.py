from bootstrand.runner import jobs

with jobs.logged(snakemake.log[0]):
    jobs.index(snakemake.params.results, snakemake.params.names, snakemake.output[0])
