# A Python function that must pass a command, which runs it in a sandbox.
prompt: |
  Write a Python function slugify(title). It returns the title in lower case, with each run of
  characters other than a-z and 0-9 replaced by one hyphen, and no hyphen at either end.
extract: code
rubric:
  - id: tests
    text: Reply with the code alone.
    timeout: 10s
    sandbox: true
    command: |
      python3 -c '
      import os, runpy, sys
      slugify = runpy.run_path(os.environ["HONE_DRAFT"])["slugify"]
      for title, want in [("Hello World", "hello-world"), ("  A -- b!  ", "a-b"), ("Top 10", "top-10"), ("", "")]:
          if slugify(title) != want:
              sys.exit(f"slugify({title!r}) gave {slugify(title)!r}, not {want!r}")
      print("all cases hold")
      ' | grep -q "all cases hold"
