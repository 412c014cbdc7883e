# One set of rules serves every kind of analysis.
#
# Outputs are receipts in the work folder, never the results themselves, because Snakemake deletes
# a rule's outputs before it runs. `plan_run` has withdrawn the receipts of every data set whose
# settings, input checksums or code have changed, or whose results are not whole.


rule download:
    """Runs where Snakemake does: a cluster's nodes often have no internet."""
    output:
        touch(plan.receipts / "{batch}.downloaded"),
    log:
        plan.logs / "download.{batch}.log",
    localrule: True
    conda:
        plan.environment
    params:
        datasets=plan.batch,
    script:
        "../../scripts/download.py"


checkpoint prepare:
    """Reads a batch of data sets, finishes the small ones and divides the rest into chunks."""
    input:
        plan.downloads,
    output:
        plan.receipts / "{batch}.chunks.json",
    log:
        plan.logs / "prepare.{batch}.log",
    conda:
        plan.environment
    threads: plan.prepare_threads
    resources:
        mem_mb=plan.prepare_memory,
        runtime=plan.prepare_minutes,
    params:
        datasets=plan.batch,
    script:
        "../../scripts/prepare.py"


plan.checkpoint = checkpoints.prepare


rule replicate:
    input:
        plan.chunk_list,
    output:
        touch(plan.receipts / "{dataset}/{start,[0-9]+}-{stop,[0-9]+}.replicated"),
    log:
        plan.logs / "replicate.{dataset}.{start}-{stop}.log",
    conda:
        plan.environment
    threads: 1
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    params:
        dataset=plan.dataset,
    script:
        "../../scripts/replicate.py"


rule publish:
    """Summarizes the chunks and moves the tables, figures and report into place."""
    input:
        plan.chunk_list,
        plan.replicated,
    output:
        touch(plan.receipts / "{dataset}/published"),
    log:
        plan.logs / "publish.{dataset}.log",
    conda:
        plan.environment
    threads: plan.prepare_threads
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    params:
        dataset=plan.dataset,
    script:
        "../../scripts/publish.py"


rule index:
    """Writes results/index.html, and the copy of the results that `snakemake --report` packs."""
    input:
        plan.chunk_lists(),
        plan.published,
    output:
        report(
            directory(plan.pages),
            patterns=["{name,[^/]+}/{file,.+[.].+}"],
            category="{name}",
            labels={"file": "{file}"},
        ),
    log:
        plan.logs / "index.log",
    localrule: True
    conda:
        plan.environment
    params:
        listed=plan.listed,
    script:
        "../../scripts/index.py"
