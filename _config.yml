title: Visual Words
author: the Visual Words developers
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [".*", _build, "**.ipynb", "**.ipynb_checkpoints"]
bibtex_bibfiles: [book/references.bib]

execute:
  execute_notebooks: inline
  timeout: 300
  stderr_output: error

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath, amsmath, smartquotes]

html:
  home_page_in_navbar: true

launch_buttons:
  binderhub_url: ""

sphinx:
  extra_extensions:
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx-mathjax-offline
  config:
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_context: {default_mode: light}
    html_theme_options: {use_download_button: true, home_page_in_toc: true}
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    nb_merge_streams: true
    nb_eval_name_regex: '^plots\.said\.\w+$'
    autodoc_typehints: none
    autodoc_member_order: bysource
    napoleon_use_ivar: true
