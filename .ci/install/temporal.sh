# shellcheck shell=bash
conda_programs temporalio-cli=1.7 temporal
conda_programs seaweedfs weed
npm ci --prefix test/runtime/hosts/temporal/sdk --ignore-scripts --no-audit --no-fund
