export { gp } from './gp.js'
export { dgp, dvip, svgp, vip } from './layered.js'
export { anp, banp, bnp, cnp, dknp, np } from './neural.js'
export { curves } from './curves.js'
