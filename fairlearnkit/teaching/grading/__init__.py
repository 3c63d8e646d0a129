"""Mark what a class handed in: `fairlearnkit grade`. batch goes through these in turn.

submissions   the files of a folder or a zip; students and downloads say whose each is
assignments   what a notebook is marked against, with homework's hidden tests and questions
marking       runs one notebook, by run and in_kernel, and gives its marks
written       the sheet of written answers, which the instructor marks by hand
reports       the grade file and the gradebook; roster, feedback and summary are the other results
"""
