"""The experiments behind Figs. 3 to 5 of Parvini et al., and their drawing."""
