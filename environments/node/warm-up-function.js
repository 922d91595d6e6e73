// The CommonJS function that warm-up.js loads.
'use strict';

/** @param {{request: import('./request.js').Request}} context */
module.exports = async ({ request }) => ({ status: 200, body: request.path });
