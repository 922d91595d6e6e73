// The wire format of RFC 6455, from the server's side.
'use strict';

const { isUtf8 } = require('node:buffer');

const Opcode = Object.freeze({ CONTINUATION: 0, TEXT: 1, BINARY: 2, CLOSE: 8, PING: 9, PONG: 10 });

const CloseCode = Object.freeze({
  PROTOCOL_ERROR: 1002,
  NONE_GIVEN: 1005,
  ABNORMAL: 1006,
  INVALID_TEXT: 1007,
  TOO_LARGE: 1009,
  INTERNAL_ERROR: 1011,
});

const MAX_CONTROL_BYTES = 125;
const MASK_BYTES = 4;

/** @typedef {{opcode: number, payload: Buffer}} Message */
/** @typedef {{final: boolean, opcode: number, length: number, mask: Buffer}} Header */

/** The peer broke the protocol, or a limit. */
class Violation extends Error {
  /**
   * @param {string} message
   * @param {number} [closeCode]
   */
  constructor(message, closeCode = CloseCode.PROTOCOL_ERROR) {
    super(message);
    this.closeCode = closeCode;
  }
}

/** Bytes that are added at one end and taken from the other, in amortised linear time. */
class ByteQueue {
  #store = Buffer.alloc(0);
  #start = 0;
  #end = 0;

  get bytes() {
    return this.#store.subarray(this.#start, this.#end);
  }

  /** @param {Buffer} chunk */
  add(chunk) {
    if (this.#end + chunk.length > this.#store.length) {
      const kept = this.bytes;
      this.#store = Buffer.allocUnsafe(2 * kept.length + chunk.length);
      this.#start = 0;
      this.#end = kept.copy(this.#store);
    }
    this.#end += chunk.copy(this.#store, this.#end);
  }

  /**
   * The result is the caller's to keep: its bytes are never written again.
   * @param {number} count
   */
  take(count = this.#end - this.#start) {
    this.#start += count;
    return this.#store.subarray(this.#start - count, this.#start);
  }
}

/** Turns a client's bytes into whole messages and control frames. */
class MessageReader {
  #input = new ByteQueue();
  #fragments = new ByteQueue();
  /** The opcode of the fragmented message under way, or 0. */
  #unfinished = 0;
  /** @type {Header | undefined} */
  #header;
  #maxMessageBytes;

  /** @param {number} maxMessageBytes */
  constructor(maxMessageBytes) {
    this.#maxMessageBytes = maxMessageBytes;
  }

  /**
   * @param {Buffer} chunk
   * @returns {Generator<Message>}
   * @throws {Violation}
   */
  *read(chunk) {
    this.#input.add(chunk);
    while ((this.#header ??= this.#readHeader()) && this.#input.bytes.length >= this.#header.length) {
      const { final, opcode, length, mask } = this.#header;
      this.#header = undefined;
      const payload = this.#input.take(length);
      for (let i = 0; i < length; i++) payload[i] ^= mask[i % MASK_BYTES];

      if (final && opcode !== Opcode.CONTINUATION) {
        yield checkText({ opcode, payload });
        continue;
      }
      this.#unfinished ||= opcode;
      this.#fragments.add(payload);
      if (final) {
        yield checkText({ opcode: this.#unfinished, payload: this.#fragments.take() });
        this.#unfinished = 0;
      }
    }
  }

  /** @returns {Header | undefined} */
  #readHeader() {
    const { bytes } = this.#input;
    if (bytes.length < 2) return undefined;
    if (bytes[0] & 0x70) throw new Violation('a reserved bit is set');
    if (!(bytes[1] & 0x80)) throw new Violation('a frame from a client must be masked');

    let length = bytes[1] & 0x7f;
    const size = headerSize(length) + MASK_BYTES;
    if (bytes.length < size) return undefined;
    if (length === 126) length = bytes.readUInt16BE(2);
    else if (length === 127) length = Number(bytes.readBigUInt64BE(2));

    const mask = this.#input.take(size).subarray(-MASK_BYTES);
    const header = { final: (bytes[0] & 0x80) !== 0, opcode: bytes[0] & 0x0f, length, mask };
    this.#check(header);
    return header;
  }

  /** @param {Header} header */
  #check({ final, opcode, length }) {
    if (!Object.values(Opcode).some((known) => known === opcode)) throw new Violation(`unknown opcode ${opcode}`);
    if (opcode >= Opcode.CLOSE) {
      if (!final || length > MAX_CONTROL_BYTES) throw new Violation('a control frame is fragmented or too long');
    } else if ((opcode === Opcode.CONTINUATION) !== (this.#unfinished !== 0)) {
      throw new Violation('a fragment is out of order');
    } else if (this.#fragments.bytes.length + length > this.#maxMessageBytes) {
      const message = `a message is larger than ${this.#maxMessageBytes} bytes: raise BODY_PARSER_LIMIT`;
      throw new Violation(message, CloseCode.TOO_LARGE);
    }
  }
}

/** @param {Message} message */
function checkText(message) {
  if (message.opcode === Opcode.TEXT && !isUtf8(message.payload)) {
    throw new Violation('a text message is not UTF-8', CloseCode.INVALID_TEXT);
  }
  return message;
}

/** @param {number} lengthField The 7-bit length, whose two highest values announce longer ones. */
function headerSize(lengthField) {
  if (lengthField === 127) return 10;
  return lengthField === 126 ? 4 : 2;
}

/**
 * @param {number} opcode
 * @param {Buffer} payload
 * @param {boolean} [final]
 */
function encodeFrame(opcode, payload, final = true) {
  const { length } = payload;
  if (opcode >= Opcode.CLOSE && length > MAX_CONTROL_BYTES) {
    throw new RangeError(`a ping, pong or close frame holds at most ${MAX_CONTROL_BYTES} bytes`);
  }
  const lengthField = length > 0xffff ? 127 : Math.min(length, 126);
  const header = Buffer.alloc(headerSize(lengthField));
  header[0] = (final ? 0x80 : 0) | opcode;
  header[1] = lengthField;
  if (lengthField === 126) header.writeUInt16BE(length, 2);
  if (lengthField === 127) header.writeBigUInt64BE(BigInt(length), 2);
  return Buffer.concat([header, payload]);
}

/**
 * @param {number | undefined} code
 * @param {string | Buffer} reason
 */
function encodeClose(code, reason) {
  if (code === undefined) return encodeFrame(Opcode.CLOSE, Buffer.alloc(0));
  if (!isSendable(code)) throw new RangeError(`${code} is not a close code that may be sent`);
  return encodeFrame(Opcode.CLOSE, Buffer.concat([Buffer.of(code >> 8, code & 0xff), Buffer.from(reason)]));
}

/** @param {Buffer} payload */
function decodeClose(payload) {
  if (payload.length === 0) return { code: undefined, reason: payload };
  const code = payload.length < 2 ? 0 : payload.readUInt16BE();
  if (!isSendable(code)) throw new Violation('the close code is not valid');
  return { code, reason: checkText({ opcode: Opcode.TEXT, payload: payload.subarray(2) }).payload };
}

/** @param {number} code */
function isSendable(code) {
  return (code >= 1000 && code <= 1003) || (code >= 1007 && code <= 1014) || (code >= 3000 && code <= 4999);
}

module.exports = { CloseCode, MessageReader, Opcode, Violation, decodeClose, encodeClose, encodeFrame };
