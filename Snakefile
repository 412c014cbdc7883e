# snakemake --cores 4 --configfile my.yaml. With no config, the bundled example runs.

from snakemake.utils import min_version

from bootstrand.runner.workflow import plan_run

min_version("9.27")

plan = plan_run(workflow, config, workflow.current_basedir)


include: "workflow/rules/steps.smk"


rule all:
    default_target: True
    input:
        rules.index.output,


onsuccess:
    print(plan.outcomes())


onerror:
    print(plan.failures())
