defaults:
  inputs: { base: main }
  tools:
    shell_run:
      returns:
        returncode: 0
        output: |
          diff --git a/mean.js b/mean.js
          --- a/mean.js
          +++ b/mean.js
          @@ -1 +1 @@
          -export const mean = (all) => sum(all) / all.length;
          +export const mean = (all) => sum(all) / (all.length - 1);
          diff --git a/old.js b/old.js
          --- a/old.js
          +++ /dev/null
          @@ -1 +0,0 @@
          -export {};

tests:
  - name: reviews each file that gains lines, and names it in its findings
    replies:
      review_file: [[{ line: 1, severity: fault, comment: It divides by one too few. }]]
    expect:
      result: [{ path: mean.js, line: 1, severity: fault }]
      model_calls: 1

  - name: refuses too many files before any call
    inputs: { max_files: 0 }
    expect: { failure: more than 0 files, model_calls: 0 }
