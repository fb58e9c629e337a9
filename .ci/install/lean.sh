# shellcheck shell=bash
conda_programs lean4=4.33 lean lake
