"""Builds the course's web edition from the lessons' sources: `python start.py site`.

__main__     the command
recording    runs a lesson once, and keeps what each cell showed
in_kernel    stands in for `explore` and `figure` while it runs, with the help of grid and pictures
lesson_page  turns a lesson and its recording into a page
manual       the other pages: the docs, the glossary and the API
colab        the notebooks that the Colab buttons open; try_colab runs them beside Colab's packages
conf         Sphinx's settings; formulas, with mathml, and slides are extensions of it
"""
