// The JSON of the apiserver's replies, for the type checker. The browser does not load this file.

/**
 * @typedef {{phase: string, reason?: string, message?: string}} State
 * @typedef {{namespace: string, name: string}} Named
 * @typedef {Named & {environment: string, state: State, serving?: string}} FunctionRow
 * @typedef {FunctionRow & {created: string, package: string, entryPoint: string, executor: string,
 *   minInstances: number, maxInstances: number, timeoutSeconds: number, update?: string, aliases?: string[], ignored?: string}} FunctionFacts
 * @typedef {{package: string, status: string, log: string}} Build
 * @typedef {{time: string, statusCode?: number, message?: string}} Delivery
 * @typedef {{kind: string, name: string, source: string, notes?: string[], state: State,
 *   lastDelivery?: Delivery, lastError?: Delivery}} Trigger
 * @typedef {Named & {function?: string, version?: string, state: string, pid?: number, address?: string, started: string}} Instance
 * @typedef {{name: string, healthy: boolean, detail?: string}} Check
 *
 * @typedef {{calls: number, errors: number, p50: number, p95: number, p99: number}} TrafficPoint
 * @typedef {Named & {summary: TrafficPoint, calls: number[]}} FunctionTraffic
 * @typedef {{start: string, stepSeconds: number, since: string, total: TrafficPoint[],
 *   functions: FunctionTraffic[], summary: TrafficPoint}} Traffic
 *
 * @typedef {{time: string, instance: string, stream: string, requestId?: string, message: string, partial?: boolean}} LogLine
 * @typedef {{lines: LogLine[], cursor: string, more?: boolean}} LogPage
 *
 * @typedef {{contentType?: string, body?: string, bodyBase64?: string, truncated?: boolean}} Content
 * @typedef {Record<string, string[]>} Header
 * @typedef {Content & {status: number, statusText: string, headers: Header, seconds: number,
 *   cut?: 'size' | 'time' | 'broken'}} CallResult
 * @typedef {{invocationId: string, origin: string, attempts: number, reason?: string, error?: string, updatedAt: string,
 *   request?: Content & {method: string, target: string, headers?: Header}, reply?: Content & {status: number}}} DeadLetter
 */

export {};
