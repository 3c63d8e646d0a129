"""Figures and explorers.

plots       the course's style, and still figures
explorer    sliders above a picture; view is how that stands on the page
still       what a saved notebook keeps of an explorer
frames      redraws only what has changed, with the help of looks and stamps
strays      pins a mark that leaves the axes to their edge
source      shows the library's code
"""
