from bootstrand.runner import jobs

with jobs.logged(snakemake.log[0]):
    jobs.download(snakemake.params.datasets)
