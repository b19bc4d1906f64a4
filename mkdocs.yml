site_name: ssplan
site_dir: build/site
strict: true
use_directory_urls: false
hooks: [scripts/site_hooks.py]
watch: [README.md, examples]
theme:
  name: readthedocs
  highlightjs: false  # It would load a script from another site.
extra_css: [docs/site.css]
markdown_extensions:
  - toc: {permalink: true}
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
