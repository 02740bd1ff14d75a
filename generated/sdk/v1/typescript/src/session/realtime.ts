/** A line to OpenAI Realtime over WebRTC. The server exchanges the offer, and so can send tools. */

import { isObject, jsonOrText } from "../core/values.js";
import { unlessAborted } from "../core/waiting.js";
import { SdkCode } from "../registries.js";
import { failure } from "./errors.js";
import type { Line, LineEvents } from "./line.js";

const RESPOND = "response.create";

export interface RealtimeOptions {
  /** Where there is no global one, as in Node. */
  RTCPeerConnection?: new () => RTCPeerConnection;
  /** In place of the user's microphone. It stays yours to stop. */
  microphone?: MediaStream;
  /** Is given the companion's voice, which a browser otherwise just plays. */
  onAudio?: (voice: MediaStream) => void;
}

export async function connectRealtime(
  exchange: (offer: string) => Promise<string>,
  options: RealtimeOptions,
  { signal, onLost }: LineEvents,
): Promise<Line> {
  const Connection = options.RTCPeerConnection ?? globalThis.RTCPeerConnection;
  if (!Connection || !(options.microphone || globalThis.navigator?.mediaDevices)) {
    const message = "This call needs WebRTC and a microphone, which a browser gives only to HTTPS.";
    throw failure(SdkCode.CALL_UNSUPPORTED, message);
  }
  const peer = new Connection();
  const speaker = !options.onAudio && "Audio" in globalThis ? new Audio() : undefined;
  let ownMicrophone: MediaStream | undefined;
  const close = () => {
    for (const track of ownMicrophone?.getTracks() ?? []) track.stop();
    if (speaker) speaker.srcObject = null;
    peer.close();
  };
  try {
    const microphone =
      options.microphone ??
      (ownMicrophone = await navigator.mediaDevices.getUserMedia({ audio: true }));
    signal.throwIfAborted();
    for (const track of microphone.getAudioTracks()) peer.addTrack(track, microphone);
    peer.ontrack = ({ streams: [voice] }) => {
      if (speaker) Object.assign(speaker, { autoplay: true, srcObject: voice });
      else if (voice) options.onAudio?.(voice);
    };
    peer.onconnectionstatechange = () => peer.connectionState === "failed" && onLost();
    const channel = peer.createDataChannel("oai-events");
    channel.onclose = onLost;
    const opened = new Promise((resolve) => (channel.onopen = resolve));
    const relay = relayOn(channel);
    const offer = await peer.createOffer();
    await peer.setLocalDescription(offer);
    await peer.setRemoteDescription({ type: "answer", sdp: await exchange(offer.sdp ?? "") });
    await unlessAborted(opened, signal);
    signal.throwIfAborted();
    return { relay, close };
  } catch (error) {
    close();
    throw error;
  }
}

/** A call has one response at a time, so one that is wanted waits for the one under way. */
function relayOn(channel: RTCDataChannel): Line["relay"] {
  let [isResponding, owesResponse] = [false, false];
  const respond = () => {
    if (!owesResponse || isResponding) return;
    [isResponding, owesResponse] = [true, false];
    channel.send(JSON.stringify({ type: RESPOND }));
  };
  channel.onmessage = ({ data }) => {
    const frame = jsonOrText(String(data));
    if (!isObject(frame)) return;
    const { type, error } = frame;
    if (isObject(error) && error["code"] === "conversation_already_has_active_response") {
      isResponding = owesResponse = true;
    } else if (type === "response.created") {
      isResponding = true;
    } else if (type === "response.done" || type === "error") {
      isResponding = false;
    }
    respond();
  };
  return ({ frames }) => {
    for (const frame of frames) {
      if (frame["type"] === RESPOND) owesResponse = true;
      else channel.send(JSON.stringify(frame));
    }
    respond();
  };
}
