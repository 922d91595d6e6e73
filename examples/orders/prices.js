/** Answers with the price of each item. It has no route: only other functions call it. */
module.exports = async () => ({ status: 200, body: { tea: 3, cake: 5 } });
