name: Web edition
on:
  push:
    branches: [main]
  workflow_dispatch:
permissions:
  contents: read
concurrency: pages
jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/cache@v4 # so that only the pictures that changed are drawn
        with:
          path: _site/pictures
          key: pictures-${{ github.sha }}
          restore-keys: pictures-
      - run: python start.py site --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - uses: actions/upload-pages-artifact@v3
        with:
          path: _site
      - uses: actions/upload-artifact@v4
        with:
          name: colab
          path: _site-work/colab
  colab:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: colab
      - name: Replace the branch from which Colab opens the notebooks
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git init --initial-branch colab
          git add .
          git -c user.name=github-actions -c user.email=github-actions@github.com \
            commit --message "The notebooks of $GITHUB_SHA, for Colab"
          git push --force "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" colab
  publish:
    needs: colab
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v4
