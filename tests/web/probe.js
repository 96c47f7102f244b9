// A processor that looks at the audio thread from inside: what it plays, allocates and keeps alive.
/* global gc, getV8Statistics */

const instances = [];
WebAssembly.Instance = new Proxy(WebAssembly.Instance, {
  construct(Instance, parameters) {
    const instance = new Instance(...parameters);
    instances.push(new WeakRef(Object.values(instance.exports).find((each) => each instanceof WebAssembly.Memory)));
    return instance;
  },
});

/** The longest that a message has kept this thread busy, in milliseconds. */
let stall = 0;
const { set: setHandler } = Object.getOwnPropertyDescriptor(MessagePort.prototype, 'onmessage');
Object.defineProperty(MessagePort.prototype, 'onmessage', {
  set(handle) {
    const timed = (event) => {
      const start = Date.now();
      handle(event);
      stall = Math.max(stall, Date.now() - start);
    };
    setHandler.call(this, handle && timed);
  },
});

registerProcessor(
  'probe',
  class extends AudioWorkletProcessor {
    tracks = [];
    position = 0;
    whenFull;
    /** The longest time between two quanta, and when the last one was. */
    gap = 0;
    last = Infinity;

    constructor() {
      super();
      this.port.onmessage = ({ data }) => this.answer(data, (reply) => this.port.postMessage(reply));
    }

    answer({ record, recording, memories, heap, stall: wantsStall }, reply) {
      if (record) reply(void (this.tracks = [new Float32Array(record), new Float32Array(record)]));
      if (recording) this.whenFull = reply;
      this.isTiming = wantsStall;
      if (wantsStall) {
        reply({ stall, gap: this.gap });
        stall = this.gap = 0;
      }
      if (heap) {
        // An emptied nursery has room for all that is made until the next request.
        const bytes = getV8Statistics().new_space_live_bytes;
        gc();
        reply({ frame: currentFrame, bytes });
      }
      if (!memories) return;
      gc();
      reply({ made: instances.length, sizes: instances.flatMap((memory) => memory.deref()?.buffer.byteLength ?? []) });
    }

    process(inputs, outputs) {
      if (this.isTiming) [this.gap, this.last] = [Math.max(this.gap, Date.now() - this.last), Date.now()];
      if (this.tracks.length === 0) return true;
      const room = Math.max(0, this.tracks[0].length - this.position);
      if (room > 0) this.tracks.forEach((track, i) => track.set(inputs[i][0]?.subarray(0, room) ?? [], this.position));
      else if (this.whenFull) this.whenFull = void this.whenFull(this.tracks);
      this.position += outputs[0][0].length;
      return true;
    }
  },
);
