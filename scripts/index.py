from bootstrand.runner import jobs

with jobs.logged(snakemake.log[0]):
    jobs.index(**snakemake.params.listed, pages=snakemake.output[0])
