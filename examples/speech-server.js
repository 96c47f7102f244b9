// Finds speech in many telephone calls at once, with one model and a small session for each call.
//
//   npm install ws
//   node examples/speech-server.js [PORT] [MODELS_FOLDER]
//
// A client sends 8 kHz mu-law audio as binary messages, and any text message when its call is over.
// It gets { "type": "start", "start": 1.2 } and { "type": "end", "start": 1.2, "end": 3.4 }, in seconds.
import { decodePcm } from 'pulsify';
import { createSegmenter, loadRecipe } from 'pulsify/recipes';
import { WebSocketServer } from 'ws';

const [port = 8080, models] = process.argv.slice(2);
const sampleRate = 8000;
const vad = (await loadRecipe('silero-vad', { sampleRate, models })).pulsify();

const server = new WebSocketServer({ host: 'localhost', port: Number(port), maxPayload: 65536 });
server.on('listening', () => console.log(`Listening on ws://localhost:${server.address().port}`));

server.on('connection', (socket) => {
  const session = vad.createSession();
  const segmenter = createSegmenter({ sampleRate });
  const send = (events) => {
    for (const { type, start, end } of events) {
      socket.send(JSON.stringify({ type, start: start / sampleRate, end: end && end / sampleRate }));
    }
  };

  socket.on('message', (message, isBinary) => {
    if (socket.readyState !== socket.OPEN) return;
    const audio = isBinary ? decodePcm(message, 'mulaw') : new Float32Array();
    const { probability } = isBinary ? session.push(audio) : session.flush();
    send(segmenter.push(audio, probability.data));
    if (isBinary) return;
    send(segmenter.flush());
    socket.close();
  });
  socket.on('error', (error) => console.error(error.message));
  socket.on('close', () => session.dispose());
});
