# shellcheck shell=bash
debian_packages texlive-latex-base texlive-latex-recommended texlive-fonts-recommended
