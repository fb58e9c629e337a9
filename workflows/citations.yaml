name: citations
goal: Turn the first page of a paper into a BibTeX entry

config:
  enabled_tools: []

inputs:
  paper: string

requires:
  - isValidFilePath(paper)

returns: { title: string, bibtex: string }

ensures:
  - isNonEmptyString(result.title)
  - isValidBibtex(result.bibtex)

workflow:
  - tool:
      name: fs_read
      arguments: { path: "{{paper}}", max_bytes: 6000 }
      requires: isValidFilePath(paper)
      save_as: page

  - task:
      name: details
      instruction: |
        Give the title, the authors and the year of this paper, exactly as they are printed.

        {{page.text}}
      output: { title: string, authors: "string[]", year: integer }
      ensures:
        - isNonEmptyString(details.title)
        - len(details.authors) > 0
      save_as: details

  - task:
      name: entry
      requires: isNonEmptyString(details.title)
      instruction: |
        Write one BibTeX entry for this paper. Reply with the entry alone, with no code fence.

        Title: {{details.title}}
        Authors: {{details.authors}}
        Year: {{details.year}}
      ensures: isValidBibtex(bibtex)
      save_as: bibtex

  - tool:
      name: fs_write
      arguments: { path: citation.bib, content: "{{bibtex}}" }
      requires: isValidBibtex(bibtex)

  - return: { title: "{{details.title}}", bibtex: "{{bibtex}}" }
