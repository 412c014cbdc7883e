# bootstrand run my.yaml --slurm, or snakemake --profile workflow/profiles/slurm.
# The rules state their own threads, memory and run time, and double the last two on each retry.
executor: slurm
jobs: 100
local-cores: 1
retries: 2
latency-wait: 60
keep-going: true
rerun-incomplete: true
