# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""How much better two full-covariance Gaussians fit a run of frames than one does."""

from libc.math cimport log

import numpy as np


def gains(const float[:, ::1] frames, const long long[:, ::1] splits, double ridge):
    """The gain in log likelihood for each row (first, cut, last) of `splits`, which the caller has checked."""
    cdef Py_ssize_t size = frames.shape[1], n, first, cut, last
    cdef double[:, ::1] sums = np.empty((frames.shape[0] + 1, size * (size + 3) // 2))
    cdef double[:, ::1] work = np.empty((size + 1, size))
    result = np.empty(splits.shape[0])
    cdef double[::1] out = result
    with nogil:
        accumulate(frames, sums)
        for n in range(splits.shape[0]):
            first, cut, last = splits[n, 0], splits[n, 1], splits[n, 2]
            out[n] = (
                spread(sums, first, last, ridge, work)
                - spread(sums, first, cut, ridge, work)
                - spread(sums, cut, last, ridge, work)
            )
    return result


cdef void accumulate(const float[:, ::1] frames, double[:, ::1] sums) noexcept nogil:
    """Row n gets the sums of the first n frames, then the lower triangle of the sums of their products."""
    cdef Py_ssize_t size = frames.shape[1], n, i, j, at
    sums[0, :] = 0
    for n in range(frames.shape[0]):
        at = size
        for i in range(size):
            sums[n + 1, i] = sums[n, i] + frames[n, i]
            for j in range(i + 1):
                sums[n + 1, at + j] = sums[n, at + j] + <double>frames[n, i] * frames[n, j]
            at += i + 1


cdef double spread(
    double[:, ::1] sums, Py_ssize_t first, Py_ssize_t last, double ridge, double[:, ::1] work
) noexcept nogil:
    """Half the count times the log determinant of the covariance, by symmetric elimination."""
    cdef Py_ssize_t size = work.shape[1], at = size, i, j, k
    cdef double share = 1.0 / (last - first), total = 0, factor
    cdef double* mean = &work[size, 0]
    for i in range(size):
        mean[i] = (sums[last, i] - sums[first, i]) * share
        for j in range(i + 1):
            work[i, j] = (sums[last, at + j] - sums[first, at + j]) * share - mean[i] * mean[j]
        work[i, i] += ridge
        at += i + 1
    for i in range(size - 1, -1, -1):
        total += log(work[i, i])
        for j in range(i):
            factor = work[i, j] / work[i, i]
            for k in range(j + 1):
                work[j, k] -= factor * work[i, k]
    return 0.5 * (last - first) * total
