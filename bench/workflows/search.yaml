name: search
goal: Find the sources for each query
inputs: { queries: "string[]" }
workflow:
  - for_each:
      variable: query
      in: queries
      collect: results
      steps:
        - tool: { name: search_documents, arguments: { directory: docs, query: "{{query}}" }, save_as: found }
        - let: { sources: "[passage.source for passage in found.passages]" }
  - return: results
