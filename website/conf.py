"""Sphinx's settings. The command in __main__.py writes the pages that it reads."""

project = "fairlearnkit"
extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "website.formulas",
    "website.slides",
]

myst_enable_extensions = ["dollarmath"]
myst_dmath_double_inline = True  # as in Jupyter, $$ is a display even inside a paragraph
myst_heading_anchors = 3
myst_update_mathjax = False
smartquotes_action = "D"  # dashes, as between a parameter and its meaning, but no curly quotes
suppress_warnings = ["myst.header"]  # the glossary goes from its title straight to its terms

default_role = "literal"
autodoc_default_options = {
    "members": True,
    "inherited-members": "BaseEstimator,ClassifierMixin,_MetadataRequester,tuple,BaseException",
    "exclude-members": ",".join(  # scikit-learn makes these, with links into its own manual
        f"set_{method}_request"
        for method in ("fit", "predict", "predict_proba", "score", "decision_function")
    ),
}
autodoc_member_order = "bysource"
autodoc_typehints = "none"  # the docstrings give the types in words
napoleon_custom_sections = [("Attributes", "params_style")]  # the default garbles `coef_, b_`
napoleon_use_rtype = False
toc_object_entries = False

html_theme = "furo"
html_title = "fairlearnkit"
html_math_renderer = "mathml"
html_static_path = ["static"]
html_css_files = ["parts.css", "pages.css"]
html_js_files = ["explorer.js", "answers.js"]
html_favicon = "static/icon.svg"
html_copy_source = False
html_show_copyright = False
html_use_index = False
html_show_search_summary = False  # it fetches each page, which a browser refuses to do from disk
