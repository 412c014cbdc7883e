from bootstrand.runner import jobs

with jobs.logged(snakemake.log[0]):
    span = int(snakemake.wildcards.start), int(snakemake.wildcards.stop)
    jobs.replicate(snakemake.params.dataset, span, snakemake.threads)
