from bootstrand.runner import jobs

with jobs.logged(snakemake.log[0]):
    jobs.publish(snakemake.params.dataset, snakemake.threads)
