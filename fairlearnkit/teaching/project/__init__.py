"""A student's own audit, once `own_file` has opened the table.

people       who can be audited, or why nobody can
categories   a column with hundreds of values, such as postcodes
accounts     what became of every row and column
rare_values  what the report must not quote
reach        how small a gap so many people can show
findings     what the report says of the numbers; frontiers draws their picture
report       writes the page that the student hands in
"""
