"""Optimisers that visit the points that R's visit, since R's numbers depend on R's path.

All have one convention. The caller owns the loop, so that any objective fits, a kernel that uses
one can be cached, and many searches can share a SIMD sweep::

    begin(search, ...)
    while advance(search, objective(trial(search))):
        pass
    point, value = best(search), lowest(search)

A method that needs gradients offers several points in a trial, and takes their values through
``search.values``; its `begin` returns the search. `minimise`, where there is one, runs many
searches side by side from Python.
"""
