// An LSTM layer over several sequences of one length, all in step.
#pragma once

#include "mlp/matrix.h"

namespace newswatch {

// Rows go by time and then by sequence. A row of `given` is what the input adds to the gates, and `recurrent` adds what
// the step before does. The sequences start from zeros.
void recur(const Packed& recurrent, Input given, int sequences, Output y);

}  // namespace newswatch
