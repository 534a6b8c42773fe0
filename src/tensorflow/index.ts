export { tensorflow, type TensorflowBackend, type TensorflowOptions } from '../backends/tensorflow/backend.js'
export { type Exported, type ExportOptions, exportSavedModel } from './export.js'
