// A while loop that counts through arrays, as dynamic_rnn, Keras's recurrent layers, tf.scan and tf.map_fn write it.
//
// In the file a loop is a cycle for each variable:
//
//   first → Enter → Merge → Switch → body → NextIteration → Merge       Switch → Exit
//
// `collapseLoops` leaves a graph with no cycles, in which the LoopCond node stands for the whole loop: its inputs are
// what enters, and its outputs are the variables' last values. The variables, and the reads of arrays at a
// counter, are `given`. The loop is lowered to one `scan`, so it streams.
#pragma once

#include "engine/import/tensorflow/file.h"

namespace pulsify::tensorflow {

struct Loop {
  enum class Role : uint8_t {
    Fixed,    ///< It is the same at every turn.
    Counter,  ///< It grows by 1.
    State,    ///< Its next value is `next`.
    Output,   ///< An array, into which `next` is written at `index`.
  };

  struct Variable {
    int node;
    Role role;
    Edge next, index;
  };

  /// A node that reads an array at a counter.
  struct Read {
    int node;
    int array, counter;
  };

  /// The loop goes on while each counter is less than its limit.
  struct Bound {
    int counter;
    Edge limit;
  };

  std::vector<Variable> variables;  ///< One for each input of the loop's node. Reads and bounds index them.
  std::vector<Read> reads;
  std::vector<Bound> bounds;
  bool counted = true;  ///< Whether the bounds are the whole of the condition.

  // Set by `link`: the nodes inside, in running order.
  Axes once;      ///< Those that depend on fixed variables alone.
  Axes eachTurn;  ///< The others.

  /// The nodes inside that lowering the loop reads or sets.
  Axes roots() const;
};

void collapseLoops(File& file);

}  // namespace pulsify::tensorflow
