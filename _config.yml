title: Visual Words
author: the Visual Words developers
copyright: "2026"
exclude_patterns: [".*", _build, notebooks, "**.ipynb", "**.ipynb_checkpoints"]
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
  binderhub_url: "" # the extension adds its own button

sphinx:
  config:
    # For the repository button, Binder and the downloads. The Pages workflow fills it in.
    repository_url: ""
    # In place of Jupyter Book's list, whose sphinx_thebe raises a script error on every page.
    extensions:
      - sphinx_togglebutton
      - sphinx_copybutton
      - myst_nb
      - jupyter_book
      - sphinx_comments
      - sphinx_external_toc
      - sphinx_design
      - sphinx_book_theme
      - sphinxcontrib.bibtex
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx-mathjax-offline
      - lattice_tools.pages.extension
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [book.js]
    html_context: {default_mode: auto} # light or dark, as the device is set
    html_theme_options:
      home_page_in_toc: true
      use_download_button: false # the extension adds its own
      navbar_persistent: [] # or a second, hidden header takes the clicks meant for the menus
    myst_heading_anchors: 3
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    nb_merge_streams: true
    nb_eval_name_regex: '^plots\.said\.\w+$'
    autodoc_typehints: none
    autodoc_member_order: bysource
    autodoc_preserve_defaults: true
    napoleon_google_docstring: false
    napoleon_custom_sections: [[Attributes, params_style]]
    strip_signature_backslash: true # keeps the underscore of a fitted attribute
