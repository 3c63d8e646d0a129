name: fairlearnkit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - beautifulsoup4>=4.12
  - cvxpy>=1.6
  - ipykernel>=6.29
  - ipywidgets>=8.1.5
  - jinja2>=3.1
  - jupyter_server>=2.16
  - jupyterlab>=4.3.2
  - jupytext>=1.16
  - matplotlib-base>=3.10 # matplotlib without Qt, which the lessons never use
  - nbclient>=0.10
  - numpy>=2.0
  - openpyxl>=3.1
  - pandas>=2.2.3
  - pillow>=11.0
  - scikit-learn>=1.8
  - scipy>=1.16
  - threadpoolctl>=3.5
  - tqdm>=4.66
  # For the tests
  - distributed>=2025.1
  - hatchling>=1.27
  - hypothesis>=6.120
  - mypy>=1.14
  - nbval>=0.11
  - notebook>=7.3
  - numpydoc>=1.8
  - pytest>=8.3
  - pytest-xdist>=3.6
  - ruff>=0.9
  - pip
  - pip:
      - --editable .[dev,site]
