from bootstrand.runner import jobs

with jobs.logged(snakemake.log[0]):
    jobs.prepare(snakemake.params.datasets, snakemake.output[0], snakemake.threads)
