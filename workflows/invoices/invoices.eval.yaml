data: samples.jsonl
fields: true
# Of the 33 values in the samples, one may be wrong.
fail_under: 95%
